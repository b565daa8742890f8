// What Gradio's controls lack for a screen reader and the arrow keys.
(() => {
  let due = false;

  function mend() {
    due = false;
    for (const button of document.querySelectorAll(".label-wrap")) {
      button.ariaExpanded = button.classList.contains("open");
      button.querySelector(".icon").ariaHidden = true;
    }
    for (const group of document.querySelectorAll("fieldset:not([aria-label])")) {
      group.ariaLabel = group.querySelector("[data-testid=block-info]")?.textContent;
      const radios = group.querySelectorAll("[type=radio]");
      for (const radio of radios) radio.name = radios[0].name;
    }
  }

  new MutationObserver(() => {
    if (!due) requestAnimationFrame(mend);
    due = true;
  }).observe(document, { subtree: true, childList: true, attributeFilter: ["class"] });
})();
