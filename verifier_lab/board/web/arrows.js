// Hand-offs, drawn over the lanes: a request goes down the left side, and its answer comes back up the right.

const SVG = "http://www.w3.org/2000/svg";
const GUTTER = 7;

function drawArrows(svg, lanesElement, board, step) {
  const origin = lanesElement.getBoundingClientRect();
  const box = selector => {
    const found = lanesElement.querySelector(selector)?.getBoundingClientRect();
    return found && new DOMRect(found.x - origin.x, found.y - origin.y, found.width, found.height);
  };
  const paths = [];
  const arrow = (route, head, current) => {
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("d", `${route} ${head}`);
    path.setAttribute("class", current ? "current" : "");
    if (current) paths.push(path);
    else paths.unshift(path);
  };
  for (const handoff of lanesElement.querySelectorAll(".card.handoff[data-to]")) {
    const from = box(`[data-step="${handoff.dataset.step}"]`);
    const lane = box(`[data-lane="${handoff.dataset.to}"]`);
    if (!lane) continue;
    const below = handoff.closest(".lane").getBoundingClientRect().bottom - origin.y;
    const down = `M${from.left + 24} ${from.bottom} V${below + 12} H${GUTTER / 2} V${lane.top + 22} H${lane.left}`;
    arrow(down, "m-6 -5 l6 5 l-6 5", Number(handoff.dataset.step) === step);
    const answer = board.lanes[handoff.dataset.to].items.at(-1);
    const back = answer?.kind === "answer" && box(`[data-step="${answer.step}"]`);
    if (!back) continue;
    const up = `M${back.right} ${back.top + 16} H${origin.width - GUTTER / 2} V${below + 7} H${from.right - 24} V${from.bottom}`;
    arrow(up, "m-5 6 l5 -6 l5 6", answer.step === step);
  }
  svg.replaceChildren(...paths);
}
