import { announce, button, fill, link } from "./dom.js";
import { icon } from "./icons.js";
import { askTick, canAsk, setup } from "./site.js";

const NOTICE_MILLISECONDS = 1500;

export function copyButton(label, text) {
  async function copy() {
    // Browsers offer no clipboard to a page that is served without TLS.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    if (!copied) return void prompt("Copy this:", text);
    fill(node, icon("done"), "Copied");
    announce("Copied");
    setTimeout(() => fill(node, icon("copy"), label), NOTICE_MILLISECONDS);
  }
  const node = button("action", copy, icon("copy"), label);
  return node;
}

// `kind` is "address", "transaction" or "block".
export function explorerLink(chain, kind, value) {
  const explorer = setup.chains[chain]?.explorer;
  if (!explorer || value == null) return null;
  const label = kind === "block" ? `Block on ${explorer.site}` : explorer.site;
  return link(explorer[kind] + encodeURIComponent(value), icon("out"), label);
}

export function askButton(label, question, chain) {
  const where = setup.chains[chain]?.readable ? ` on ${chain}` : "";
  return canAsk && button("action", () => askTick(question + where), icon("ask"), label);
}
