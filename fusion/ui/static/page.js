// What the templates' data- attributes do. `action()` in page.py is the other end of `send`.
(() => {
  const send = (action, detail) =>
    document.dispatchEvent(new CustomEvent(`fusion:${action}`, { detail }));

  const tabs = () => [...document.querySelectorAll("[role=tab]")];
  const openTab = () => tabs().find((tab) => tab.ariaSelected == "true");

  // Opens the tab or, if it is open already, brings it up to date.
  function show(label = openTab().textContent) {
    if (label == openTab().textContent) return send(`refresh ${label}`);
    const tab = tabs().find((tab) => tab.textContent == label);
    tab.click();
    tab.focus();
  }
  window.fusion = { show };

  // The Library tab answers no search, and on a phone the answers lie below the query.
  function reveal() {
    if (openTab().textContent == "Library") tabs()[0].click();
    const answers = document.getElementById("answers");
    const { top } = answers.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) answers.scrollIntoView();
  }

  async function openReport(name) {
    const dialog = document.createElement("dialog");
    dialog.className = "report";
    dialog.setAttribute("closedby", "any");
    dialog.setAttribute("aria-label", `Report ${name}`);
    dialog.innerHTML = `<form method="dialog"><button class="chip">Close</button></form>
      <article>Loading…</article>`;
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
    dialog.querySelector("article").innerHTML = await fetch(`report?${new URLSearchParams({ name })}`)
      .then((reply) => reply.text())
      .catch(() => "The server cannot be reached.");
  }

  // The files in a dropped folder keep their paths, which tables and records may mention.
  async function filesIn(entry) {
    if (entry.isFile) return [[await new Promise((ok, fail) => entry.file(ok, fail)), entry.fullPath]];
    const reader = entry.createReader();
    const found = [];
    for (let batch; (batch = await new Promise((ok) => reader.readEntries(ok))).length; ) {
      found.push(...(await Promise.all(batch.map(filesIn))).flat());
    }
    return found;
  }

  async function upload(zone, files) {
    const output = zone.querySelector("output");
    const paths = [];
    const failures = [];
    for (const [number, [file, name]] of files.entries()) {
      output.textContent = `Uploading ${number + 1} of ${files.length}…`;
      try {
        if (file.size > zone.dataset.limit) throw Error(`it is over ${zone.dataset.limit / 1e6} MB.`);
        const body = new FormData();
        body.append("files", file, name);
        const reply = await fetch("gradio_api/upload", { method: "POST", body });
        if (!reply.ok) throw Error((await reply.json()).detail);
        paths.push(...(await reply.json()));
      } catch (error) {
        failures.push(`${file.name} was not uploaded: ${error.message}`);
      }
    }
    output.textContent = failures.join(" ");
    if (paths.length) send(zone.dataset.drop, paths);
  }

  const named = (files) => [...files].map((file) => [file, file.webkitRelativePath || file.name]);
  const photoZone = () => document.querySelector("[data-drop=photos]");
  // A file that misses its zone goes to the panel's, and never replaces the page.
  const zoneOf = (target) =>
    target.closest?.("#library")?.querySelector("[data-drop]") ?? photoZone();

  function chooseFolder(zone) {
    const input = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
    input.addEventListener("change", () => upload(zone, named(input.files)));
    input.click();
  }

  // For `keep_stream_open`. One gesture can raise several of these events.
  let stirred = 0;
  function stir({ key, timeStamp }) {
    if ((key && key != "Enter") || timeStamp - stirred < 300) return;
    stirred = timeStamp;
    send("stir");
  }
  for (const name of ["click", "keydown", "change", "focusout", "drop", "paste"]) {
    document.addEventListener(name, stir, true);
  }

  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-folder]")) chooseFolder(target.closest("[data-drop]"));
    const data = target.closest("[data-action], [data-report], [data-tab]")?.dataset;
    if (data?.action) target.closest("dialog")?.close();
    if (target.closest("[data-reveal], #search")) reveal();
    // The answers that held the focus are about to be replaced, so it goes to their top.
    if (target.closest("[data-reveal]") && !target.closest("#query")) openTab().focus();
    if (data?.tab) show(data.tab);
    if (data?.report) openReport(data.report);
    if (data?.action && (!data.confirm || confirm(data.confirm))) send(data.action, data.value ?? "");
  });

  document.addEventListener("keydown", ({ key, shiftKey, target }) => {
    if (key == "Enter" && !shiftKey && target.closest("#words")) reveal();
    const step = target.matches("[role=tab]") && { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) tabs().at((tabs().indexOf(target) + step) % tabs().length).focus();
  });

  document.addEventListener("change", ({ target }) => {
    const zone = target.closest("[data-drop]");
    if (!zone) return;
    upload(zone, named(target.files));
    target.value = "";
  });

  document.addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Copied cells and slides come as a picture too, but in a field their text is meant.
    if (!files.length || (types.includes("text/plain") && event.target.matches("input, textarea"))) return;
    event.preventDefault();
    upload(photoZone(), named(files));
  });

  document.addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });

  document.addEventListener("drop", async (event) => {
    const { files, items } = event.dataTransfer;
    if (!files.length) return;
    event.preventDefault();
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const dropped = entries.length ? (await Promise.all(entries.map(filesIn))).flat() : named(files);
    upload(zoneOf(event.target), dropped);
  });
})();
