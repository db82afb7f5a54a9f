"""`python -m trivet` is the `trivet` command."""

from _trivet_command import main

if __name__ == "__main__":
    main()
