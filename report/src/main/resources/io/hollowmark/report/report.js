// @ts-check
/** @typedef {{seconds: number, limitedBy: string} & Record<string, any>} Point */
/** @typedef {{name: string, verdict: string, startSeconds: number}} Step */
(() => {
  const place = /** @type {HTMLElement} */ (document.getElementById("curves"));
  /** @type {{points: Point[], steps: Step[]}} */
  const { points, steps } = JSON.parse(place.dataset.curves ?? "");
  const lines = [
    { key: "existing", label: "Pods", stroke: "#8792a2" },
    { key: "bound", label: "Bound", stroke: "#2563b0" },
    { key: "ready", label: "Ready", stroke: "#136c38", fill: "#136c3820" },
    { key: "terminating", label: "Terminating", stroke: "#c2570c" },
    { key: "readyNodes", label: "Ready nodes", stroke: "#7c4dbd", dash: [6, 4] },
  ];

  /** @type {Record<string, [string, string]>} The label and the colour of each value of limitedBy. */
  const limits = {
    controllerRateLimit: ["a controller's rate limit", "#d9a400"],
    schedulerRateLimit: ["the scheduler's rate limit", "#2563b0"],
    maxUnavailable: ["maxUnavailable", "#7c4dbd"],
    podStart: ["pod start", "#3d9a63"],
    podRun: ["pods' run time", "#0f8b8d"],
    termination: ["termination", "#c2570c"],
    room: ["room on the nodes", "#d45a9c"],
    nodes: ["nodes", "#6b4f2a"],
    controllerDelays: ["the controllers' delays", "#566170"],
    pace: ["the scenario's pace", "#aab2bd"],
    requests: ["the step's own requests", "#d3d8df"],
    stall: ["a stall", "#b3261e"],
  };
  const legend = /** @type {HTMLElement} */ (document.getElementById("limits"));
  const met = new Set(points.map((point) => point.limitedBy).filter((name) => name in limits));
  legend.hidden = met.size === 0;
  for (const name of met) {
    const entry = legend.appendChild(document.createElement("span"));
    entry.textContent = limits[name][0];
    entry.style.borderLeftColor = limits[name][1];
  }

  /** Draws what bounded the run, as a band along the time axis. @param {any} chart */
  function markLimits(chart) {
    const { ctx, bbox } = chart;
    ctx.save();
    points.slice(0, -1).forEach((point, i) => {
      if (point.limitedBy in limits) {
        const from = Math.floor(chart.valToPos(point.seconds, "x", true));
        const to = Math.ceil(chart.valToPos(points[i + 1].seconds, "x", true));
        ctx.fillStyle = limits[point.limitedBy][1];
        ctx.fillRect(from, bbox.top + bbox.height + 2, to - from, 9 * devicePixelRatio);
      }
    });
    ctx.restore();
  }

  /** Marks where each step began. @param {any} chart */
  function markSteps(chart) {
    const { ctx, bbox } = chart;
    let free = 0;
    ctx.save();
    ctx.fillStyle = "#566170";
    ctx.textAlign = "left";
    for (const step of steps.filter((each) => each.verdict !== "skipped")) {
      const x = chart.valToPos(step.startSeconds, "x", true);
      if (x >= free) {
        ctx.fillRect(x, bbox.top, 1, bbox.height);
        ctx.fillText(step.name, x + 4, bbox.top - 8);
        free = x + ctx.measureText(step.name).width + 12;
      }
    }
    ctx.restore();
    place.role = "img";
    place.ariaLabel = `Pods and nodes over ${chart.scales.x.max} seconds`;
  }

  // @ts-expect-error The chart library comes before this script.
  const chart = new uPlot(
    {
      width: place.clientWidth,
      height: 300,
      padding: [24, 12, 0, 0],
      scales: { x: { time: false, range: [0, points.at(-1)?.seconds || 1] } },
      axes: [{ label: "Seconds" }, { size: 70 }],
      series: [{ label: "Seconds" }, ...lines.map((line) => ({ ...line, width: 2, points: { show: false } }))],
      hooks: { draw: [markSteps, markLimits] },
    },
    ["seconds", ...lines.map((line) => line.key)].map((key) => points.map((point) => point[key])),
    place,
  );
  addEventListener("resize", () => chart.setSize({ width: place.clientWidth, height: 300 }));
})();
