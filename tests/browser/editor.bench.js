// Times the flow editor on large flows: node tests/browser/editor.bench.js

import { Site } from "./site.js";

/** Of every five nodes, one asks and one branches forwards, far ahead and back. */
function flowOf(count) {
  const to = (at) => (at < count - 1 ? `n${at}` : "end");
  const node = (at) =>
    ({
      1: `collect: { prompt: "Question ${at}?", into: x }, next: ${to(at + 1)}, no_input: end`,
      2: `branch: [{ when: { var: x, equals: 1 }, next: ${to(at + 1)} }, { when: { var: x, equals: 2 }, next: ${to(2 * at + 1)} }, { else: n${at - 1} }]`,
    })[at % 5] ?? `say: "Line ${at}.", next: ${to(at + 1)}`;
  const nodes = Array.from({ length: count - 1 }, (_, at) => `  n${at}: { ${node(at)} }\n`);
  return `start: n0\nnodes:\n${nodes.join("")}  end: { hangup: Bye }\n`;
}

/** Runs in the page. Each figure is the median of five. */
async function measure(name) {
  const find = (selector) => document.querySelector(selector);
  const frame = () => new Promise(requestAnimationFrame);
  const shown = async (selector) => {
    while (!find(selector)) await frame();
  };
  const median = async (work, prepare) => {
    const times = [];
    for (let turn = 0; turn < 5; turn++) {
      await prepare?.();
      const began = performance.now();
      await work(turn);
      times.push(performance.now() - began);
    }
    return Math.round(times.sort((a, b) => a - b)[2]);
  };
  const go = (path, selector) => ((location.hash = `#/${path}`), shown(selector));
  const openMs = await median(
    () => go(`flows/${name}`, ".node[data-id=n0]"),
    () => go("routing", ".flow-rows"),
  );
  find(".node[data-id=n0]").click();
  await shown("[data-binding=id]");
  const renameMs = await median((turn) => {
    Object.assign(find("[data-binding=id]"), { value: `first${turn}` }).dispatchEvent(new Event("change"));
    return shown(`.node[data-id=first${turn}]`);
  });
  const panFrameMs = await median(
    () => (find(".drawing").dispatchEvent(new WheelEvent("wheel", { deltaY: 100 })), frame()),
  );
  return { name, openMs, renameMs, panFrameMs };
}

const site = await Site.start();
try {
  for (const count of [50, 500, 5000]) {
    site.command(["flow", "save", site.write(`${count}.yaml`, flowOf(count))]);
    console.log(await (await site.open("routing")).evaluate(measure, String(count)));
  }
} finally {
  await site.stop();
}
