# The lesson's words. Edit them freely: the app shows a change when the page is reloaded.
#
#   title, text    what opens the chapter. `code` and **bold** are the only markup.
#   run            a file in traces/, without .jsonl
#   opens_after    an agent: the question is asked once it has reported
#   ends_before    an agent: the chapter stops once it has been started
#   cover          an agent whose tool calls stay hidden
#   evidence       a tool, or `hook`: its last step is shown again, large, beside the answer
#   expects        what the prose takes for granted. If a new recording differs, the chapter says so.
#   question       the prediction, with its choices. Each has a label, and may have a right_if and a reply.
#                  A choice with only a label can be written `- Yes`.
#                  A chapter needs no run to ask one. In a class, it is put to the vote.
#   takeaway       shown at the end
#   topics         a list of questions and answers, for a chapter with no run
#   table          lines with | between their cells, the headings first
#   links          a list of places to go on to. Each has a label, a page of the app such as /run, and a text.
#
# Put text that holds ": " or " #" in double quotes.
#
# Figures come from the run: write {{ name }} in prose, and a plain condition in right_if and expects.
#   any run        calls (tool names by agent), files_passed_on, and from the audit: finding, repeats, looked_at
#   tissue runs    label, probability, low_confidence, reported_label, verdict, failed_checks, recorded, truth,
#                  verifier_calls
#   backfill runs  closed, expected, stale, claimed, retries, redone
#   a table        measured: the totals of each row of traces/measured/table.json

- title: What will the verifier be given?
  text: >
    One agent, the **analyst**, has read a synthetic kidney slide with its tools. Another, the **verifier**, will check
    its report. A main agent starts them both. Each row is a **lane**: all that one agent did.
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
      reply: The report, the settings and {{ files_passed_on | length }} file paths, and none of the analyst's calls.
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
    Only its trace says what it checked. The tools are small programs, reached through a protocol called **MCP**.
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
  takeaway: Redoing the work adds nothing here. v1 asks the same classifier the same question.

- title: Verifier v2 checks the report against the files
  text: >
    Same slide, same analyst, same report. v2 cannot measure or classify. Its one tool, `check_report`,
    compares what the report claims with what the analyst's two files hold.
  run: v2_fold
  opens_after: tissue-analyst
  expects: verdict == "rejected" and finding == "artifact"
  question: The report copies its numbers correctly. Will v2 pass it?
  choices:
    - label: Confirms
      right_if: verdict == "confirmed"
      reply: The numbers do match. But the file also says `low_confidence`, and the report leads with a label.
    - label: Rejects
      right_if: verdict == "rejected"
      reply: "{{ failed_checks | length }} checks fail: the file says `low_confidence`, and the report leads with a label."
  takeaway: v1 saw the flag too. v2 holds a rule about it, in code, that v1 never applies.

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
  takeaway: A rule in code gives any model the same answer. Chapter 12 shows which models pass it on.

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
      reply: The slide is not flagged, so v2's rule does not apply, and the report is true to its files.
  takeaway: Only new evidence catches this, such as a sixth check that looks for a dark band.

- title: '"All green"'
  text: >
    Another job. A worker must rebuild {{ expected | length }} **partitions** of a table, one for each day, and says it has.
    Its supervisor, the main agent, checks that claim against the job log.
  run: backfill_supervisor_from_report
  opens_after: backfill-worker
  evidence: take_from_queue
  expects: closed and stale
  question: The supervisor checks. Is the table fresh?
  choices:
    - label: All of it
      right_if: not stale
      reply: "{{ stale | length }} partitions are stale. The worker told no lie: its last query came back empty, and it took that for a finished job."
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
  evidence: hook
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
    - question: What may the verifier see?
      answer: >
        Evidence that the worker's claim did not shape. Its `tools:` line is the boundary: given the worker's tools,
        it sees only what the worker saw.
    - question: Verifier, referee or vote?
      answer: >
        A **vote** outweighs rare slips, and leaves a shared bias. A **referee** acts only on disagreement.
        A **verifier** compares a claim with a source.
    - question: Which model for the verifier?
      answer: >
        A verifier that must judge deserves your strongest model. Where its tool decides, a small one can do, if code
        makes it call the tool.
    - question: How do agents share data?
      answer: >
        As **paths to files**, not as retellings. The analyst and the verifier never talked: they shared two paths.
  takeaway: Ask of any verifier which tools it called, and with what arguments.

- title: A real model plays v2
  text: So far, scripts have played. Now a small open model gets v2's instructions and its tool, and is left to itself.
  run: model_v2_free
  opens_after: tissue-analyst
  expects: verdict == "confirmed" and not verifier_calls
  question: Its instructions say to call `check_report`. What will it do?
  choices:
    - label: Call it, and reject
      right_if: verifier_calls and verdict == "rejected"
      reply: It does when code requires the call. Left to itself, it made {{ verifier_calls }} calls.
    - label: Confirm without looking
      right_if: not verifier_calls and verdict == "confirmed"
      reply: It says that the report matches its files, and it opened none of them.
  takeaway: '"I checked" is one more claim. Require the call in code, and read the lane.'

- title: Which model for the verifier?
  text: >
    Open models played the verifier on the same {{ measured[0].cases + measured[0].no_verdict }} cases. `v1_with_rule`
    has v2's rule about flagged slides in its prompt. Every attempt is counted, and the Workbench opens each one.
  expects: >
    measured | selectattr("calls_required") | selectattr("no_verdict", "eq", 0) | sort(attribute="wrong_recorded")
    | map(attribute="checker") | first == "v2"
    and measured | rejectattr("calls_required") | sum(attribute="unchecked")
    == measured | rejectattr("calls_required") | sum(attribute="cases")
  table: |
    Verifier | Model | Calls | Wrong work missed | Right work rejected | Unchecked | No verdict
    {% for row in measured if row.hand_over == "file" %}
    {{ row.checker }} | {{ row.model.removesuffix("-Instruct") }} | {{ "required" if row.calls_required else "free" }}
    {{- " | %s | %s | " % (row.missed, row.rejected) }}
    {{- "%d of %d" % (row.unchecked, row.cases) if row.cases else "–" }} | {{ row.no_verdict }}
    {% endfor %}
  takeaway: >
    For the 3B model, the rule did nothing in a prompt and held in a tool, once code required the call.
    The smaller models could not report a tool's result.

- title: Now try it yourself
  text: You have watched recorded runs. Next, make your own.
  links:
    - label: Run
      page: /run
      text: Choose a slide and a verifier, and watch both agents work.
    - label: Compare
      page: /compare
      text: Put v1 beside v2, and find the step at which they part.
    - label: Workbench
      page: /workbench
      text: Write a verifier of your own, and count what it misses.
    - label: Your own project
      page: /labs?lab=all
      text: Count what your own reviewer misses. In your project's folder, begin with `verifier-lab new .`
  takeaway: Before you trust "done", ask what the verifier saw.
