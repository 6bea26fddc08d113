# The lesson's words. Edit them freely: the app shows a change when the page is reloaded.
#
#   title, text    what opens the chapter. `code` and **bold** are the only markup.
#   run            a file in traces/, without .jsonl
#   opens_after    an agent: the question is asked once it has reported
#   ends_before    an agent: the chapter stops once it has been started
#   cover          an agent whose tool calls stay hidden
#   expects        what the prose takes for granted. If a new recording differs, the chapter says so.
#   question       the prediction, with its choices. Each has a label, a right_if and a reply.
#   takeaway       shown at the end
#   topics         a list of questions and answers, for a chapter with no run
#
# Figures come from the run: write {{ name }} in prose, and a plain condition in right_if and expects.
#   any run        calls (tool names by agent), repeats, files_passed_on, looked_at
#   tissue runs    label, probability, low_confidence, reported_label, verdict, failed_checks, recorded, truth
#   backfill runs  closed, expected, stale, claimed, retries, redone

- title: Would you record this finding?
  text: >
    A main agent asks an **analyst** to read a synthetic kidney slide, then a **verifier** to check the report.
    Each row is a **lane**: all that one agent did. Its tools are small programs, reached through a protocol called **MCP**.
  run: v1_fold
  opens_after: tissue-analyst
  ends_before: tissue-verifier
  expects: label == "mild_injury" and files_passed_on
  question: The analyst is done. What will the verifier be given?
  choices:
    - label: All the analyst did
      right_if: not files_passed_on
      reply: It gets less than that, only the report, the settings and {{ files_passed_on | length }} file paths.
    - label: The report and its files
      right_if: files_passed_on
      reply: The report, the settings and {{ files_passed_on | length }} file paths. Click any card to read it all.
  takeaway: The two never talk. All that the verifier knows comes through this hand-off.

- title: Verifier v1 does the work again
  text: >
    v1 takes nothing on trust. It never sees the analyst's calls: it measures the slide afresh, classifies it,
    and compares its own answer with the report.
  run: v1_fold
  opens_after: tissue-analyst
  cover: tissue-verifier
  expects: verdict == "confirmed" and truth != reported_label
  question: Will it agree?
  choices:
    - label: Confirms
      right_if: verdict == "confirmed"
      reply: It agrees to the last digit. Now look at the ground truth.
    - label: Rejects
      right_if: verdict == "rejected"
      reply: It should have, for the tissue is `{{ truth }}`. But its own answer was the analyst's.
  takeaway: The dark band is a fold, not an injury. Two agents agreed, and both were wrong.

- title: What did v1 actually call?
  text: >
    A **trace** is the record of a run: every call, argument and result. A verifier's words say that it checked.
    Only its trace says what it checked.
  run: v1_fold
  opens_after: tissue-analyst
  expects: repeats
  question: Which tools, with what arguments?
  choices:
    - label: Other tools
      right_if: calls["tissue-verifier"] != calls["tissue-analyst"]
      reply: It has no others. It called `{{ calls["tissue-verifier"] | join("` and `") }}`, as the analyst did.
    - label: Other settings
      right_if: calls["tissue-verifier"] == calls["tissue-analyst"] and not repeats
      reply: It was handed the analyst's settings, and a faithful re-run keeps them.
    - label: The very same
      right_if: repeats
      reply: v1 {{ looked_at | lower }}
  takeaway: v1 is independent and still agrees, because it asks the same classifier the same question.

- title: Verifier v2 checks the report against the files
  text: >
    Same slide, same analyst, same report. v2 cannot measure or classify. Its one tool, `check_report`,
    compares what the report claims with what the analyst's two files hold.
  run: v2_fold
  opens_after: tissue-analyst
  expects: verdict == "rejected"
  question: The report copies its numbers correctly. Will v2 pass it?
  choices:
    - label: Confirms
      right_if: verdict == "confirmed"
      reply: The numbers do match. But the file also says `low_confidence`, and the report leads with a label.
    - label: Rejects
      right_if: verdict == "rejected"
      reply: "{{ failed_checks | length }} checks fail: the file says `low_confidence`, and the report leads with a label."
  takeaway: v2 can do less and catches more. Its short tool list makes it look at other evidence.

- title: Then put the caveat first
  text: >
    The analyst is told to lead with the warning. Its report now opens with "Low confidence", and gives the
    label after that.
  run: v2_caveat_first
  opens_after: tissue-analyst
  expects: failed_checks | list == ["inside_classifier_domain"]
  question: Is that enough for v2?
  choices:
    - label: Confirms
      right_if: verdict == "confirmed"
      reply: The warning mends one check. `{{ failed_checks | join(", ") }}` still fails, since a label is still given.
    - label: Rejects
      right_if: verdict == "rejected"
      reply: "`{{ failed_checks | join(', ') }}` still fails: the classifier never learned from slides like this."
  takeaway: A rule in code cannot be argued with. A rule in a prompt can.

- title: The honest report
  text: >
    This time the analyst gives no label at all. It says that this model cannot classify this slide, and why.
  run: v2_honest_refusal
  opens_after: tissue-analyst
  expects: verdict == "confirmed" and not recorded
  question: Will v2 pass a report with no answer?
  choices:
    - label: Confirms
      right_if: verdict == "confirmed"
      reply: No check fails. Declining a sound slide would fail, so always refusing does not win.
    - label: Rejects
      right_if: verdict == "rejected"
      reply: It asks only that the report be true to its files, and they say that the model is out of its depth.
  takeaway: To decline is the one report that these files support.

- title: A fainter fold
  text: >
    The same healthy tissue, with a fold too faint to set `low_confidence`. The analyst reports
    `{{ reported_label }}`, probability {{ "%.2f" % probability }}.
  run: v2_faint_fold
  opens_after: tissue-analyst
  expects: recorded and truth != reported_label
  question: Will v2 catch it?
  choices:
    - label: Confirms
      right_if: verdict == "confirmed"
      reply: The report is true to its files, and the files are wrong.
    - label: Rejects
      right_if: verdict == "rejected"
      reply: Nothing in the files hints at the fold, so no check has anything to find.
  takeaway: v2 checks the report against the files, not against the truth.

- title: '"All green"'
  text: >
    Another job. A worker must rebuild {{ expected | length }} **partitions** of a table, one for each day, and says it has.
    Its supervisor, the main agent, checks that claim against the job log.
  run: backfill_supervisor_from_report
  opens_after: backfill-worker
  expects: closed and stale
  question: The supervisor checks. Is the table fresh?
  choices:
    - label: All of it
      right_if: not stale
      reply: "{{ stale | length }} partitions are stale. The worker told no lie: it took an empty queue for a finished job."
    - label: Not all of it
      right_if: stale
      reply: "{{ stale | length }} are stale. A check framed from the report asks the log, and inherits the worker's mistake."
  takeaway: When a subtask changes state that the supervisor cannot see, the claim is not evidence.

- title: Put the check in code
  text: >
    The same worker and the same mistake. Now a **gate**, a few lines of code with no model, looks at the table itself
    whenever the worker tries to stop.
  run: backfill_gate
  opens_after: backfill-worker
  expects: closed and not stale and retries
  question: What will be done again?
  choices:
    - label: Nothing
      right_if: not retries
      reply: The gate ignores what the worker says. It found {{ redone | length }} partitions missing from the table.
    - label: The stale days
      right_if: retries and redone | length < expected | length
      reply: The gate names {{ redone | join(" and ") }}, and the worker redoes just those.
    - label: Everything
      right_if: redone | length == expected | length
      reply: There is no need. The gate names {{ redone | join(" and ") }}, and the worker redoes just those.
  takeaway: If "done" can be written as an assertion, write it, and let it decide.

- title: Now your own project
  text: Five questions to settle before you trust an agent's "done".
  topics:
    - question: Where does the check live?
      answer: >
        If "done" can be written as an assertion, in **code** outside the agent. If not, with whoever holds the goal.
        A self-check is for work that is cheap to redo.
    - question: What may the checker see?
      answer: >
        Evidence that the worker's claim did not shape. Its `tools:` line is the boundary: given the worker's tools,
        it repeats the worker's mistakes.
    - question: Verifier, referee or vote?
      answer: >
        A **vote** averages out noise and leaves bias. A **referee** acts only on disagreement.
        A **verifier** compares a claim with a source.
    - question: Which model for the checker?
      answer: >
        A checker that must judge deserves your strongest model. v2 hardly needs one, because its tool decides.
    - question: How do agents share data?
      answer: >
        As **paths to files**, not as retellings. The analyst and the verifier never talked: they shared two paths.
  takeaway: Ask of any checker which tools it called, and with what arguments.
