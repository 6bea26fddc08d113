"""The app is its list of pages, each a file in verifier_lab/ui/pages/. Start it with ./run.sh."""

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
            page("backfill", "Backfill"),
            page("traces", "Open a trace"),
            page("download", "Download the lesson"),
            page("setup", "Setup check"),
        ],
    }
)
