"""Learn from past windows which pairs link, and forecast the next one."""
