"""One module for each source: its samples, waivers, totals and spellings."""
