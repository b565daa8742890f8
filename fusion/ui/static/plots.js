// data-save="NAME" saves its figure's plot, in the light colours whatever the page's are.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-save]");
  if (!button) return;
  const light = getComputedStyle(document.documentElement);
  const drawing = new XMLSerializer()
    .serializeToString(button.closest("figure").querySelector("svg"))
    .replace(/: var\((--\w+)\)/g, (_, name) => `: ${light.getPropertyValue(name)}`);
  const href = `data:image/svg+xml,${encodeURIComponent(drawing)}`;
  Object.assign(document.createElement("a"), { href, download: `${button.dataset.save}.svg` }).click();
});
