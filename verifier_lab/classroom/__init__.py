"""Who is using the app, what each of them may do, and where their work is kept."""

from verifier_lab.moved import names_now_in

__getattr__ = names_now_in("classroom.room")
