// Misses against rejections, for each value of a limit in the student's code.

const PLOT = { width: 460, height: 210, left: 48, right: 12, top: 12, bottom: 44 };

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** `limit` is the value in the code, and `onLimit` is given the one that the student slides to. */
function limitPlot({ curve, figures: [missed, , clean] }, name, limit, onLimit) {
  const widest = Math.max(5, clean.count, ...curve.map(point => point.clean_rejected));
  const highest = Math.max(5, missed.count, ...curve.map(point => point.missed));
  const x = value => PLOT.left + (value / widest) * (PLOT.width - PLOT.left - PLOT.right);
  const y = value => PLOT.height - PLOT.bottom - (value / highest) * (PLOT.height - PLOT.top - PLOT.bottom);
  const label = (text, across, down, anchor, more) => svg("text", { x: across, y: down, "text-anchor": anchor, ...more }, String(text));
  const [goalRight, goalTop] = [x(Math.min(widest, clean.most ?? widest)) + 5, y(Math.min(highest, missed.most ?? highest)) - 2];
  const dot = svg("circle", { r: 7, class: "now" });
  const reading = h("output");
  const moveTo = point => {
    dot.setAttribute("cx", x(point.clean_rejected));
    dot.setAttribute("cy", y(point.missed));
    reading.textContent = `${name} = ${point.limit}: ${point.missed} missed, ${point.clean_rejected} clean rejected`;
  };
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": "Misses against rejections, for each limit" },
    svg("rect", { class: "goal-box", x: x(0) - 5, y: goalTop, width: goalRight - x(0) + 5, height: y(0) - goalTop + 5 }),
    label("goal", goalRight + 4, goalTop + 12, "start", { class: "goal-word" }),
    svg("path", { class: "axis", d: `M${x(0) - 5} ${y(highest)}V${y(0) + 5}H${x(widest)}` }),
    svg("polyline", { class: "curve", points: curve.map(point => `${x(point.clean_rejected)},${y(point.missed)}`).join(" ") }),
    ...[0, widest].map(value => label(value, x(value), y(0) + 22, "middle")),
    ...[0, highest].map(value => label(value, x(0) - 12, y(value) + 5, "end")),
    label("Clean slides rejected", x(widest / 2), y(0) + 34, "middle"),
    label("Missed", 0, 0, "middle", { transform: `translate(16 ${y(highest / 2)}) rotate(-90)` }),
    dot,
  );
  const distances = curve.map(point => Math.abs(point.limit - limit));
  const slider = h("input", {
    type: "range",
    min: 0,
    max: curve.length - 1,
    value: Math.max(0, distances.indexOf(Math.min(...distances))),
    "aria-label": name,
    "data-id": "limit",
    oninput: () => moveTo(curve[slider.value]),
    onchange: () => onLimit(curve[slider.value].limit),
  });
  moveTo({ limit, missed: missed.count, clean_rejected: clean.count });
  return h("figure.limit-plot", picture, slider, reading);
}
