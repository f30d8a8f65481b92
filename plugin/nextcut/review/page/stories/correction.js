// The field in which selected words are corrected. It opens right below them.

import { byId, clamp, h } from "../common/dom.js";
import { send } from "../common/server.js";

/** Opens the field for a run of words. `anchor` is the element of its last one. */
export function openCorrection(run, text, anchor) {
  const box = byId("transcript");
  const hadFocus = document.activeElement === box;
  const input = h("input", {
    type: "text",
    value: text,
    maxLength: 300,
    dir: "auto",
    ariaLabel: `Write for “${text}”`,
  });
  const close = () => {
    form.removeEventListener("focusout", onFocusOut);
    form.remove();
    if (hadFocus) box.focus({ preventScroll: true });
  };
  const onFocusOut = (event) => form.contains(event.relatedTarget) || close();
  const submit = (everywhere) => {
    send("correct", { words: run, text: input.value, everywhere });
    close();
  };
  const choice = (kind, name, title, everywhere) =>
    h(`button${kind}`, { type: "button", title, onclick: () => submit(everywhere) }, name);
  const form = h(
    "form",
    { id: "correction", onsubmit: (event) => event.preventDefault() },
    input,
    choice(".strong", "Only here", "Enter", false),
    choice("", "Everywhere", "Shift+Enter", true),
  );
  form.addEventListener("focusout", onFocusOut);
  // The page takes the focus from a clicked button, which would close this before the click.
  form.onmousedown = (event) => {
    event.stopPropagation();
    if (event.target !== input) event.preventDefault();
  };
  form.onkeydown = (event) => {
    event.stopPropagation();
    if (event.isComposing) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter" && event.target === input) submit(event.shiftKey);
  };
  const [outer, word] = [box, anchor].map((element) => element.getBoundingClientRect());
  form.style.top = `${box.scrollTop + word.bottom - outer.top + 4}px`;
  box.append(form);
  const room = box.clientWidth - form.offsetWidth - 4;
  form.style.left = `${clamp(word.left - outer.left - 16, 4, room)}px`;
  form.scrollIntoView({ block: "nearest" });
  input.focus();
  // Typing replaces the words, and leaves the punctuation that ends their sentence.
  input.setSelectionRange(0, text.replace(/\p{Terminal_Punctuation}+$/u, "").length);
}
