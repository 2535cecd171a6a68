// The latest alarms, newest first, each with its picture. A card is made once, so that its picture loads once.

import { element } from "../text.js";

const cards = new Map();

function newCard({ id, message, utc_s, picture }) {
  const card = element("alarm").content.firstElementChild.cloneNode(true);
  const [link, image] = [card.querySelector("a"), card.querySelector("img")];
  card.querySelector("p").textContent = message;
  card.querySelector("time").textContent = utc_s ? new Date(1000 * utc_s).toLocaleString() : id;
  if (picture) link.href = image.src = `pulses/data/${id}.png`;
  else link.remove();
  image.alt = `Range and time of ${message}`;
  return card;
}

export function showAlarms(alarms, zones) {
  element("alarms-panel").hidden = element("zone-key").hidden = !(zones.length || alarms.length);
  element("no-alarms").hidden = alarms.length > 0;
  for (const [id, card] of cards) {
    if (!alarms.some((alarm) => alarm.id === id)) cards.delete(id) && card.remove();
  }
  for (const alarm of alarms) {
    if (!cards.has(alarm.id)) element("alarms").prepend(cards.set(alarm.id, newCard(alarm)).get(alarm.id));
    cards.get(alarm.id).classList.toggle("raised", alarm.event === "raised");
    cards.get(alarm.id).querySelector("strong").textContent = alarm.event;
  }
}
