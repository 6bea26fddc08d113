// Two things that Streamlit leaves undone. Every click runs this again, so it sets them up only once.
window.verifierLabFrame ??= (() => {
  // On a phone the menu covers the page, and stays open after a choice.
  addEventListener("click", ({ target }) => {
    const part = name => `[data-testid="stSidebar${name}"]`;
    if (target.closest?.(part("NavLink"))) document.querySelector(`${part("CollapseButton")} button`)?.click();
  });

  // Our colours follow `color-scheme`, which only the app's element has. Dialogs and menus lie outside that element.
  const app = document.querySelector(".stApp");
  const shareTheme = () => (document.documentElement.style.colorScheme = getComputedStyle(app).colorScheme);
  new MutationObserver(shareTheme).observe(app, { attributeFilter: ["class"] });
  shareTheme();
  return true;
})();
