"""The same as `nyears train`."""

from nyears.cli import run_command

if __name__ == "__main__":
    run_command("train")
