"""These are the app's pages. Each is a file in verifier_lab/ui/pages/. Start the app with ./run.sh."""

from verifier_lab.ui.navigation import page, show

show(
    {
        "": [
            page("lesson", "Lesson", first=True),
            page("run", "Run"),
            page("compare", "Compare"),
            page("workbench", "Workbench"),
        ],
        "More": [
            page("traces", "Open a trace"),
            page("setup", "Setup check"),
        ],
    }
)
