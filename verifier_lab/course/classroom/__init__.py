"""Who is using the app, what each of them may do, and where their work is kept."""
