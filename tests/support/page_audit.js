() => {
  const MIN_PIXELS = 24;
  const ROLES = ["button", "option", "slider", "tab", "checkbox", "radio", "switch", "menuitem"];
  const CONTROLS = ["button", "a[href]", "input", "select", "textarea", "summary"]
    .concat(ROLES.map((role) => `[role="${role}"]`))
    .join();
  const faults = new Set();
  const root = [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.body;
  for (const animation of document.getAnimations()) {
    if (animation.effect.getComputedTiming().endTime < Infinity) animation.finish();
  }

  const isShown = (element) =>
    element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
    !element.closest(":disabled, [inert], [aria-disabled='true'], [aria-busy='true']");
  const describe = (element) => {
    const marks = [element.id && `#${element.id}`, ...[...element.classList].map((c) => `.${c}`)];
    return `${element.localName}${marks.join("")} "${element.textContent.trim().slice(0, 30)}"`;
  };

  // A canvas reads any notation of a colour.
  const paint = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const rgba = (colour) => {
    paint.clearRect(0, 0, 1, 1);
    paint.fillStyle = colour;
    paint.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = paint.getImageData(0, 0, 1, 1).data;
    return [red, green, blue].map((value) => (value * alpha) / 255).concat(alpha / 255);
  };
  /** Lays a premultiplied colour over the backgrounds of an element and all that hold it. */
  const flatten = (colour, element) => {
    for (let layer = element; layer; layer = layer.parentElement) {
      const style = getComputedStyle(layer);
      const [under, clear] = [rgba(style.backgroundColor), 1 - colour[3]];
      colour = colour.map((value, index) => (value + under[index] * clear) * style.opacity);
    }
    return colour;
  };
  const luminance = (colour) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => {
      const value = colour[index] / 255;
      return sum + weight * (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    }, 0.05);

  function checkContrast(element, style) {
    const pair = [rgba(style.color), [0, 0, 0, 0]].map((c) => luminance(flatten(c, element)));
    const ratio = Math.max(...pair) / Math.min(...pair);
    const isLarge = Number.parseFloat(style.fontSize) >= (style.fontWeight >= 700 ? 18.66 : 24);
    if (ratio < (isLarge ? 3 : 4.5)) faults.add(`contrast ${ratio.toFixed(2)}: ${describe(element)}`);
  }

  function checkSize(element) {
    if (getComputedStyle(element).display === "inline") return;
    // A click on a label counts for its control.
    const boxes = [element, ...(element.labels ?? [])].map((one) => one.getBoundingClientRect());
    if (boxes.some((box) => Math.min(box.width, box.height) >= MIN_PIXELS - 0.1)) return;
    const size = `${boxes[0].width.toFixed(0)} x ${boxes[0].height.toFixed(0)}`;
    faults.add(`target of ${size} px: ${describe(element)}`);
  }

  function checkName(element) {
    const isField = element.matches("input, select, textarea, [role='listbox'], [role='slider']");
    const names = [
      element.ariaLabel,
      element.title,
      element.placeholder,
      document.getElementById(element.getAttribute("aria-labelledby"))?.textContent,
      ...[...(element.labels ?? [])].map((label) => label.textContent),
      !isField && element.textContent,
    ];
    if (!names.some((name) => name && /[\p{L}\p{N}]/u.test(name))) {
      faults.add(`no name: ${describe(element)}`);
    }
  }

  for (const element of [...root.querySelectorAll("*")].filter(isShown)) {
    const hasText = [...element.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
    if (hasText || element.matches("select, input[type='text']")) {
      checkContrast(element, getComputedStyle(element));
    }
    if (element.placeholder) checkContrast(element, getComputedStyle(element, "::placeholder"));
    if (element.matches(CONTROLS)) checkSize(element);
    if (element.matches(`${CONTROLS}, [role="listbox"]`)) checkName(element);
    if (element.matches("img:not([alt])")) faults.add(`no alt text: ${describe(element)}`);
  }
  return [...faults];
};
