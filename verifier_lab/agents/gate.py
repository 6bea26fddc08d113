"""The program that the hooks of `gate add` start. Users' settings name this module, so it stays here."""

from verifier_lab.project.gates.gate import main

if __name__ == "__main__":
    main()
