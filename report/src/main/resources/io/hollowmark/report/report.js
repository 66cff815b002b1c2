// @ts-check
/** @typedef {{seconds: number} & Record<string, number>} Point */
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
      hooks: { draw: [markSteps] },
    },
    ["seconds", ...lines.map((line) => line.key)].map((key) => points.map((point) => point[key])),
    place,
  );
  addEventListener("resize", () => chart.setSize({ width: place.clientWidth, height: 300 }));
})();
