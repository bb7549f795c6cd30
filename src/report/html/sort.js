// A click on a column's title sorts by it. Figures sort as numbers, and before text.
addEventListener("click", ({ target }) => {
  const title = target.closest(".sortable th");
  if (!title) return;
  const body = title.closest("table").tBodies[0];
  const sign = title.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const collator = new Intl.Collator("en", { numeric: true });
  const rows = [...body.rows].map((row) => {
    const text = row.cells[title.cellIndex].textContent.trim();
    const plain = /^-?[\d,.]+(e[-+]?\d+)?(%| to |$)/.test(text);
    return { row, text, number: plain ? parseFloat(text.replaceAll(",", "")) : NaN };
  });
  rows.sort((a, b) => isNaN(a.number) - isNaN(b.number) || sign * (a.number - b.number || collator.compare(a.text, b.text)));
  for (const other of title.parentNode.cells) other.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.replaceChildren(...rows.map(({ row }) => row));
});
addEventListener("beforeprint", () => {
  for (const table of document.querySelectorAll("details:has(table)")) table.open = true;
});
