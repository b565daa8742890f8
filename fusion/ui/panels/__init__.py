"""The parts of the page. A tab is a module with `build(page, tab)`, named in `layout.TABS`."""
