// A student's own copy of the lesson, in a class. It holds the answers, so it is put away while a vote is open.

const voteLink = (style, text) => h(`a.${style}`, { href: "/vote" }, text);

function putAwayDuringVotes(lesson) {
  const notice = h(".voting", h("h1", "The class is voting"), voteLink("button.primary", "Go to the vote"), h("p", "The lesson comes back when the vote closes."));
  lesson.element.hidden = true; // until the server has said whether a vote is open
  const onState = state => {
    // With no news, a vote that was open may still be.
    if (!state || state.waiting) return void (lesson.element.hidden = notice.isConnected);
    const isOpen = state.rounds.at(-1)?.state === "open";
    lesson.element.hidden = isOpen;
    if (!isOpen) return notice.remove();
    lesson.player.pause();
    if (!notice.isConnected) lesson.element.after(notice);
  };
  follow("/class/phone", onState, () => lesson.element.isConnected);
}
