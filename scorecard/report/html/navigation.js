// Links and :target choose the page. This script adds only what they cannot do.
const page = () => document.querySelector(".page:target, .page:has(:target)") ?? document.getElementById("overview");
const pageOf = (link) => document.getElementById(link.hash.slice(1))?.closest(".page, #overview");

// A browser restores the scroll position before the hidden page is shown again, and so loses it.
history.scrollRestoration = "manual";
let cameFrom = null;

addEventListener("click", (event) => {
  const link = event.target.closest("main a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || pageOf(link) === page()) return;
  if (link.closest("nav") && pageOf(link)?.id === history.state?.from?.id) {
    event.preventDefault();
    history.back();
    return;
  }
  history.replaceState({ ...history.state, y: scrollY, link: [...page().querySelectorAll("a")].indexOf(link) }, "");
  cameFrom = link.matches("nav .back, nav .from") ? null : { id: page().id, title: page().dataset.title ?? "Scorecard" };
});

function show() {
  const target = document.querySelector(":target");
  const isUnknown = location.hash.length > 1 && !target;
  document.getElementById("unknown").hidden = !isUnknown;
  document.title = [isUnknown ? "Not found" : target?.dataset.title, "Scorecard"].filter(Boolean).join(" · ");
  if (cameFrom) history.replaceState({ from: cameFrom }, "");
  cameFrom = null;
  const { from, y, link } = history.state ?? {};
  const back = page().querySelector("nav .back");
  document.querySelector("nav .from")?.remove();
  if (from && back && pageOf(back).id !== from.id) {
    const text = `← ${from.title}`;
    back.before(Object.assign(document.createElement("a"), { className: "from", href: `#${from.id}`, text }));
  }
  markTables();
  if (isUnknown || y !== undefined || target?.matches(".page")) scrollTo(0, y ?? 0);
  page().querySelectorAll("a")[link]?.focus({ preventScroll: true });
}

function markTables() {
  for (const box of page().querySelectorAll(".scroll")) {
    box.classList.toggle("overflows", box.scrollWidth > box.clientWidth + 1);
    box.classList.toggle("more", box.scrollLeft + box.clientWidth < box.scrollWidth - 1);
  }
}

for (const name of ["load", "hashchange"]) addEventListener(name, show);
for (const name of ["resize", "scroll", "toggle"]) addEventListener(name, markTables, true);
