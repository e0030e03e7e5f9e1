// Shows how the time in a schedule's form is understood, as it is typed.

import { refresh } from "./regions.js";

function explain({ target: { form } }) {
  const region = form?.querySelector(".understood");
  if (!region) return;
  const address = `/schedules/times?${new URLSearchParams({ expression: form.elements.expression.value, tz: form.elements.tz.value })}`;
  if (region.dataset.live === address) return;
  region.dataset.live = address;
  refresh([region]);
}

document.addEventListener("input", explain);
document.addEventListener("focusin", explain);
