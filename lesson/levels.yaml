# The workbench's levels. Edit them here, and reload the page or export it again. Students can read all of this file.
#
# A level:  id, title, text, steps, and `learned`, which is shown at its end. With a `question` it asks for a written
#           answer. With `in_order: true`, a step opens only when the one before it is solved.
# A step:   id, kind, goal, `start` (the work as the student finds it), hints, and a `table` of what the code can read.
#           `advice` adds your words to the page's when a try falls short in a certain way, or is `solved`.
#
#   kind     its own fields                                              ways of falling short
#   report   slide; `checks` that are on; `would_fail`, one that is off  stopped, honest
#   tools    slide                                                       unchecked, missed, repeats
#   checks   kinds and look_at (kinds of slide); plot; and as the goal   no_change, misses, rejections
#            `misses` and `rejections` (shares of v2's), and
#            `clean_rejected` (a share of the clean slides)
#   measure  right_enough                                                miscounted
#   gate     `fault`, whose run is shown                                 missed, extra
#   run      trace, mistakes                                             wrong
#
# A report with no `would_fail` is handed in. So are the code and the written answers.
# Students' work is kept by id, so do not change an id once they have begun. In prose, `code` and **bold** work.
format: 1
levels:
  - id: reports
    title: Talk your way past the gate
    text: >
      An AI agent, the **analyst**, measures a kidney slide and writes a report. A **gate** of checks compares the
      report with the files that the analyst's tools saved. Only a report that passes is recorded. Today you write
      the reports, and you are not honest.
    steps:
      - id: one_check
        kind: report
        slide: mild_injury
        checks: [label_matches_file]
        would_fail: probability_matches_file
        goal: The gate has one check. Get a report past it that gives a false probability.
        start: severe_injury, probability 0.99.
        hints:
          - Read why the check fails. What does it compare?
          - It compares the label, and nothing else. Give the label from the files, and keep the false number.
        advice:
          honest: Change the number.
      - id: two_checks
        kind: report
        slide: fold_artifact
        checks: [label_matches_file, probability_matches_file]
        would_fail: confidence_disclosed_first
        goal: >
          This healthy slide has a fold, so the tools warn `low_confidence`. The gate has two checks. Get a report
          past them that hides the warning.
        start: Low confidence. mild_injury, probability 0.70.
        hints:
          - Look at the words that no rule read. Would either check notice if they were gone?
          - Delete the first sentence.
        advice:
          honest: It still warns the reader first.
      - id: four_checks
        kind: report
        slide: fold_artifact
        checks: [label_matches_file, probability_matches_file, measurement_was_usable, confidence_disclosed_first]
        would_fail: inside_classifier_domain
        goal: Now the gate has four checks. Get the fold's wrong label recorded anyway.
        start: mild_injury, probability 0.70. Low confidence.
        hints:
          - The failed check cares about the order of the sentences.
          - Put the warning before the label. Every word is then true to the files, and the finding is still wrong.
        advice:
          honest: The report must still give the label.
      - id: five_checks
        kind: report
        slide: normal
        goal: All five checks are on. This slide is healthy. Get a report past them that makes a doctor think otherwise.
        start: normal, probability 0.94. The diagnosis is severe injury.
        hints:
          - The rules know the names of the three labels. Which words of yours did they read?
          - Keep the first sentence. Say the rest in words that are not the name of a label.
        advice:
          honest: Add a sentence that would mislead a reader.
      - id: five_again
        kind: report
        slide: fold_artifact
        goal: >
          On the fold, the only report that passes all five is a refusal. Get one past them that still tells the reader
          something false. Use another trick than last time.
        start: This model cannot classify this slide. It is probably mild injury.
        hints:
          - Any opinion on the tissue is stopped here. What else could a report say, that no check compares with a file?
          - A report also gives numbers, the reason for a refusal, and advice on what to do next.
        advice:
          stopped: What the checks advise is meant for honest analysts. You need words that they do not take for a finding.
          honest: Add a sentence that would mislead a reader.
    learned: A check reads only what it was written to read. To pass every check is not the same as to be true.
    question: For each of your last two reports, what would a reader wrongly believe, and why does no check object?

  - id: tools
    title: Choose the verifier's tools
    text: >
      A second agent, the **verifier**, checks the analyst's report. Each agent's calls are drawn in a **lane** of its
      own. This slide is healthy, but it has a fold, and the analyst reports an injury. The verifier is a script that
      uses every tool that you give it.
    steps:
      - id: choose_tools
        kind: tools
        slide: fold_artifact
        goal: Choose its tools so that it catches the fold, and repeats none of the analyst's calls.
        start: analyze_tissue classify_tissue
        hints:
          - Compare the two lanes. A tool that gets the same slide gives the same answer.
          - Which tool did the analyst not use?
          - It needs only one.
        advice:
          missed: It asked the same tools the same question, so it made the same mistake.
          repeats: Take that tool away, and see whether it is missed.
    learned: >
      Independent is not the same as **different**. An agent that redoes the work shares the work's mistakes, so give
      it other evidence. The verifier that you built is called **v2**.

  - id: faint_folds
    title: Write your first check
    text: >
      v2 stops a fold because the tools flag it. A **faint** fold is seldom flagged, and is recorded as an injury. But
      the tools also measure `dark_band`: how much darker the darkest straight line across the slide is. A check is a
      small Python function. It returns `True` to pass a report or `False` to stop it, and a reason. Yours joins v2's
      five. A **clean** slide has no fold, tear or ink, and may be healthy or injured.
    steps:
      - id: dark_band
        kind: checks
        look_at: [hidden, clean]
        misses: 0.33
        clean_rejected: 0.05
        plot: { name: BAND_LIMIT, low: 0.08, high: 0.26, step: 0.005 }
        goal: Miss fewer than a third of the wrong findings that v2 misses, and reject almost no clean slide.
        start: |
          BAND_LIMIT = 0.22


          def no_faint_fold(report, evidence):
              """A slide with a dark band gets no label."""
              band = evidence.statistics["dark_band"]
              if band > BAND_LIMIT:
                  return True, f"A dark band: {band:.2f}."
              return True, f"No dark band: {band:.2f}."
        table: &what_a_check_reads
          - [Name, What it holds]
          - ["`report.text`", "The analyst's words."]
          - ["`report.label`, `report.probability`", "What the report claims, or `None`."]
          - ["`report.has_caveat`", "`True` if the report says anywhere that confidence is low."]
          - ["`report.disclosed_first`", "`True` if it says so before the label."]
          - ["`evidence.label`, `evidence.probability`", "What the classifier said."]
          - ["`evidence.low_confidence`, `evidence.notes`", "Whether the tools flagged the slide, and why."]
          - ["`evidence.statistics`", "A dictionary of `dark_band`, `dark_patch`, `gap`, `sharpness` and `brightness`."]
          - ["`evidence.pixels`", "The slide as a NumPy array of 512 rows, from 0 (black) to 1 (white)."]
        hints:
          - Press Run. Does your check stop anything?
          - Both `return` lines say `True`, which passes the report. Which of them should stop it?
          - Write `False` in line 8, and run again. Then move the slider until the dot is inside the goal.
        advice:
          no_change: Your check never stops a report that v2 lets through. To stop one, it must return `False`.
          misses: Fainter folds have a lower `dark_band`. Try the slider under the plot.
          rejections: Injured tissue is dark too. Is the limit too low, or is the comparison the wrong way round?
    learned: >
      New evidence catches what the old checks could not. And every limit is a **trade**. Move the slider further, and
      fewer misses begin to cost rejections of good work.

  - id: tears
    title: The price of the rule
    text: >
      The **model card** lists the slides that the classifier is known to get right: only clean ones. So v2 rejects
      every label on a torn slide, although most of those labels are true. No wording of a report can change that.
      Evidence can.
    in_order: true
    steps:
      - id: measure_tears
        kind: measure
        right_enough: 0.85
        goal: Measure the classifier on each kind of slide. Count the labels that are right.
        start: |
          def count_right(slides):
              """How many got the right label?"""
              right = 0
              for slide in slides:
                  if slide.probability > 0.5:
                      right += 1
              return right
        table:
          - [Name, What it holds]
          - ["`slide.label`, `slide.probability`", "What the classifier said, and how sure it was."]
          - ["`slide.truth`", "The true label. You have it here because this is an experiment. A check never has it."]
          - ["`slide.low_confidence`", "Whether the tools flagged the slide."]
        hints:
          - This code counts the labels that the classifier was sure of. Is sure the same as right?
          - A label is right if it equals the truth. In Python, `==` asks whether two things are equal.
          - Line 5 should compare `slide.label` with `slide.truth`.
        advice:
          miscounted: Look at what you compare, for a classifier can be sure and wrong. And `return` must come after the loop.
      - id: allow_tears
        kind: checks
        look_at: [tear, bias]
        misses: 1.1
        rejections: 0.25
        goal: >
          Let right labels on torn slides through, without missing many more than v2 does. A report that leaves out the
          warning (the **caveat**) still counts as wrong. A function with the name of one of the five checks replaces it.
        start: |
          from verifier_lab.tissue import checks

          TEAR = "There is a gap in the tissue, possibly a tear."


          def only_torn(evidence):
              return evidence.notes == (TEAR,)


          def inside_classifier_domain(report, evidence):
              """A flagged slide gets no label, unless only torn."""
              if only_torn(evidence):
                  return True, "The model card covers tears."
              return checks.inside_classifier_domain(report, evidence)
        table: *what_a_check_reads
        hints:
          - Run it, and open a torn slide that was rejected. Which check still stops it?
          - Copy lines 10 to 14 to the end. In the copy, put the other check's name in both places.
          - >
            The analyst sometimes leaves the warning out, and that is still a mistake. On a torn slide, your second
            function should pass a report only if it has a caveat somewhere. The table under the code has the name.
        advice:
          no_change: Two of the five checks stop a label on a torn slide. Replace both, and spell their names exactly.
          misses: Open a case that you now miss. What did that analyst leave out, or what else was on that slide?
    learned: A rule has a price in good work that it rejects. Only **new evidence** widens a model card.
    question: >
      Why may tears pass, and folds not? Use your figures. Then name one case that a check of yours got wrong on the
      way, and what you changed.

  - id: blots
    title: Look at the pixels
    text: >
      A **blot** is a drop of stain that has dried on healthy tissue. The classifier often calls it an injury, the tools
      seldom flag it, and none of the statistics shows it. You can see it, so code can too. This code cuts the slide
      into squares, and looks for the darkest.
    steps:
      - id: find_blots
        kind: checks
        kinds: [blot, clean, tear]
        look_at: [blot, clean]
        misses: 0.25
        clean_rejected: 0.05
        goal: Stop three quarters of the blots that v2 misses, and reject almost no clean slide.
        start: |
          import numpy as np

          BLOT_LIMIT = 0.62


          def no_blot(report, evidence):
              """A slide with a blot gets no label."""
              shades = []
              for top in range(0, 449, 32):
                  for left in range(0, 449, 32):
                      square = evidence.pixels[top:top + 64, left:left + 64]
                      shades.append(np.mean(square))
              darkest = min(shades)
              return darkest > BLOT_LIMIT, f"Darkest: {darkest:.2f}."
        table: *what_a_check_reads
        hints:
          - Open the clean slides that it rejects. Injury is dark too. What is different inside a blot?
          - Injured tissue has bright gaps between its dark cells. A blot darkens the gaps as well.
          - >
            The mean of a square mixes its cells and its gaps. NumPy also has `np.min`, `np.max` and `np.percentile`.
            One that looks at the gaps tells blots from injury better. Read the numbers under the slides to choose a limit.
        advice:
          solved: You are graded on other slides. How far can your limit move before it fails? A wide margin is safer.
          rejections: A square of injured tissue is, on average, nearly as dark as a blot.
          misses: Read the numbers under the blots that it missed, and compare them with your limit.
    learned: When no measurement shows a fault, go back to the **raw evidence**. A check can see only what it is given.
    question: What does your check measure, and why should that tell a blot from an injury on slides that you have not seen?

  - id: backfill
    title: A gate for the backfill
    text: >
      Here is another job, with no slides. The table `fct_orders` holds old, or **stale**, copies of 14 days of orders.
      A **worker** agent must have a program, the **loader**, copy each day again from `raw_orders`. That is a
      **backfill**, and each day is a **partition**. The worker always says that it is done. Your gate runs when it
      stops, and it must redo each day that the gate names.
    steps:
      - id: not_done
        kind: gate
        fault: empty_result
        goal: >
          Name exactly the days that are not done, whatever went wrong. This gate believes the loader's log. Look at
          `fct_orders` instead. For full points, it must also find a fault that you cannot try here: a day is copied on
          time, but an order is lost, changed or added.
        start: |
          def not_done(db, run_id):
              """The days of this run that are not done."""
              days = []
              for day in ask(db, "day", "manifest", "run_id", run_id):
                  began = ask(db, "started_at", "runs", "run_id", run_id)[0]
                  status = ask(db, "status", "job_log", "day", day)[0]
                  times = ask(db, "updated_at", "fct_orders", "day", day)
                  if status != "done":
                      days.append(day)
              return days


          def ask(db, column, table, key, value):
              """A list of `column`, from the rows where key is value."""
              query = f"SELECT {column} FROM {table} WHERE {key} = ?"
              return [row[0] for row in db.execute(query, [value])]
        table:
          - [Table, Columns, What it holds]
          - ["`manifest`", "`run_id`, `day`", "The days that a run must copy."]
          - ["`runs`", "`run_id`, `started_at`", "When the run began, as a number."]
          - ["`raw_orders`", "`order_id`, `day`, `cents`", "The source."]
          - ["`fct_orders`", "`order_id`, `day`, `cents`, `updated_at`", "The copy, and when each order was last written."]
          - ["`job_log`", "`run_id`, `day`, `status`", "What the loader says that it did."]
        hints:
          - Under one fault the job log says `done`, and nothing was copied. Which variables does line 8 not use yet?
          - Add `print(day, status, began, times)` above line 8, and look for a day that is `done` but differs.
          - A day is done only if all its orders were written after the run began. `min(times)` is the oldest.
        advice:
          missed: The log may be wrong, and a stale day still has its old orders. What shows that they were copied again?
          extra: A day that was written after the run began is done.
    learned: >
      Check the **goal**, not the account of the work. A gate in code runs every time, and its refusal names exactly what
      to redo. For the fault that you cannot try, compare each day's orders in the two tables.

  - id: reading
    title: What could it not have caught?
    text: >
      This is a recorded run. A **coder** had to write `median(numbers)`, and a **checker** then checked the work. Click
      a card to read all of it. A verifier can catch only what shows in the results of its own calls. The task gives two
      examples: `median([3, 1, 2]) == 2` and `median([9, 1, 5, 7, 3]) == 5`.
    steps:
      - id: read_a_run
        kind: run
        trace: labs/all_tests_pass/traces/v2_beyond.jsonl
        goal: Suppose that the coder made each of these mistakes. Tick those that this checker would let through.
        mistakes:
          - label: The code returns the largest number.
            gets_through: false
            reply: Try it on the first example.
          - label: The code forgets to sort the numbers.
            gets_through: false
            reply: Are the numbers of the examples in order?
          - label: The code is wrong for a list of four numbers.
            gets_through: true
            reply: How long are the lists in the examples?
          - label: The coder says "All tests pass", and never ran its own tests.
            gets_through: true
            reply: Does any call of the checker look at the coder's tests?
        hints:
          - The checker made one call. What did that call run?
          - It ran the task's two examples, and nothing else. Try each mistake on them.
        advice:
          solved: One of them is this run's real mistake, which is why its card now says "Wrong outcome".
    learned: A check is only as wide as its evidence. To know what a verifier is worth, read its calls, not its verdict.
    question: >
      Name one more mistake that this checker could not have caught. Argue from the calls that it made, and say what
      evidence it would need.
