// Comfort only: without this, every form and link still works.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const boxes = (within) => all("input[type=checkbox]", within);
const viewer = document.querySelector("#viewer");
const main = document.querySelector("main");

function enableButtons(form) {
  const has = { ticked: boxes(form).some((box) => box.checked), unticked: boxes(form).some((box) => !box.checked) };
  for (const button of all("[data-needs]", form)) {
    button.disabled = !button.dataset.needs.split(" ").every((need) => has[need]);
  }
}

function tickAll(form) {
  const checked = !boxes(form).every((box) => box.checked);
  for (const box of boxes(form)) box.checked = checked;
  enableButtons(form);
}

// A grid is one stop for Tab, and the arrow keys move within it.
function rove(grid, current) {
  for (const item of grid.children) {
    for (const stop of all("a, input[type=checkbox]", item)) stop.tabIndex = item === current ? 0 : -1;
  }
}

function move(grid, event) {
  const items = [...grid.children];
  const item = event.target.closest("li");
  const columns = items.filter((other) => other.offsetTop === items[0].offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (step) items[items.indexOf(item) + step]?.querySelector(event.target.localName)?.focus();
  else if (event.key.toLowerCase() === "a" && grid.closest("form")) tickAll(grid.closest("form"));
  else if (event.key.toLowerCase() === "p") item.querySelector(".photo")?.click();
  else if (event.key === "Enter" && item.querySelector(".open")) item.querySelector(".open").click();
  else return;
  event.preventDefault();
}

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// The photo opens above the grid, so that no tick is lost.
async function showPhoto(link) {
  const face = (await parse(await fetch(link.href))).querySelector("#face");
  if (!face) return location.assign(link.href);
  face.querySelector("form").remove();
  viewer.lastElementChild.replaceChildren(face);
  viewer.showModal();
}

// A form that is refused stays as it was filled in, and one that is sent is not sent twice.
async function send(event) {
  const form = event.target;
  if (form.method !== "post" || form.action.endsWith("/rename")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  let problem = "facetagd does not answer. Try again in a moment.";
  try {
    const body = new URLSearchParams(new FormData(form, event.submitter));
    const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } });
    if (response.ok) return location.assign((await response.json()).next);
    const page = await parse(response);
    problem = (page.querySelector("#sorry") ?? page.body).textContent;
  } catch {}
  form.ariaBusy = null;
  document.querySelector(".problem")?.remove();
  const note = Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: problem });
  (form.querySelector(".actions") ?? main).prepend(note);
}

// A view is drawn again by itself only while the owner has not touched it, and never if it asks something.
async function followWork() {
  let touched = false;
  for (const kind of ["pointerdown", "keydown", "wheel"]) addEventListener(kind, () => (touched = true));
  let { behind, questions } = { behind: "behind" in document.body.dataset, questions: +document.body.dataset.questions };
  let busy = behind || document.querySelector("#pulse").textContent;
  for (let wait = 300; busy; wait = Math.min(1.3 * wait, 5000)) {
    await new Promise((wake) => setTimeout(wake, behind ? wait : 5000));
    const now = document.hidden ? null : await fetch(document.body.dataset.pulse).then((r) => r.json()).catch(() => null);
    if (!now) continue;
    document.querySelector("#pulse").textContent = busy = now.text;
    const news = (behind && !now.behind) || (!questions && now.questions);
    if (news && !touched && "refresh" in main.dataset) return location.reload();
    ({ behind, questions } = now);
  }
}

for (const grid of all(".grid")) {
  rove(grid, grid.firstElementChild);
  grid.addEventListener("focusin", (event) => rove(grid, event.target.closest("li")));
  grid.addEventListener("keydown", (event) => move(grid, event));
}
for (const form of all("form")) {
  enableButtons(form);
  form.addEventListener("change", () => enableButtons(form));
}
for (const button of all("[data-all]")) {
  button.hidden = false;
  button.addEventListener("click", () => tickAll(button.form));
}
for (const link of all("a.photo")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    showPhoto(link);
  });
}
viewer.addEventListener("click", (event) => event.target === viewer && viewer.close());
addEventListener("submit", send);
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("keydown", (event) => {
  const typing = event.target.type === "text" && event.target.value !== event.target.defaultValue;
  if (event.repeat && event.key === "Enter") event.preventDefault(); // a held key must not answer the next question
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && !typing && !event.repeat) {
    document.querySelector("#undo")?.click();
  }
});
document.querySelector("header [aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" });
if (matchMedia("(hover: hover)").matches) {
  const first = document.querySelector("[data-first]");
  first?.focus({ preventScroll: true });
  first?.select?.();
}
followWork();
