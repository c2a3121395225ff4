"""Reads figures off a page."""


def total_of(page):
    return float(page.locator("#total").get_attribute("data-value"))


def table_of(page):
    """(self, total) as the page writes them, by function."""
    rows = page.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells]"
        ".map(cell => cell.querySelector('a')?.title ?? cell.textContent))"
    )
    return {
        name: tuple(float(text.strip("<%") or 0) for text in (own, total)) for own, _, total, name, _ in rows
    }
