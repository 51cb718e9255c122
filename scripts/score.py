"""The same as `nyears score`."""

from nyears.cli import run_command

if __name__ == "__main__":
    run_command("score")
