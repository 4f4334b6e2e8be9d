"""`python -m iriskit`."""

from iriskit.cli import app

if __name__ == "__main__":
    app()
