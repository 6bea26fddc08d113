# The lesson's words. Edit them freely: the app shows a change when the page is reloaded.
#
#   title, text    what opens the chapter. `code` and **bold** are the only markup.
#   short_route    `true` puts the chapter on the ten-minute route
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
#   table          lines with | between their cells, the headings first. A cell that begins with ?? stays
#                  hidden until the question is answered.
#   plot           `true` draws a table of percentages as lines
#   footnote       small print under a table
#   links          a list of places to go on to. Each has a label, a page of the app such as /run, and a text.
#
# Put text that holds ": " or " #" in double quotes.
#
# Figures come from the run: write {{ name }} in prose, and a plain condition in right_if and expects.
#   any run        calls (tool names by agent), files_passed_on, and from the audit: finding, repeats, looked_at
#   tissue runs    label, probability, low_confidence, reported_label, verdict, failed_checks, recorded, truth,
#                  verifier_calls
#   backfill runs  closed, expected, stale, claimed, retries, redone
#   a table        scores: what scripts did on the scoreboard, as in scores.v1.missed or scores.v2.tear.rejected
#                  votes: how often a vote goes wrong, by the number of voters
#                  measured: the totals of each row of traces/measured/table.json
#                  models: those of them with tool calls required, by model and verifier

- title: What will the verifier be given?
  short_route: true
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
  short_route: true
  text: >
    v1 is **independent**: it never sees the analyst's calls. It measures the slide again, classifies it,
    and compares its own answer with the report.
  run: v1_fold
  opens_after: tissue-analyst
  cover: tissue-verifier
  expects: verdict == "confirmed" and truth != reported_label
  question: Will it agree?
  choices:
    - label: Yes, it confirms
      right_if: verdict == "confirmed"
      reply: It agrees to the last digit. Now look at the ground truth.
    - label: No, it rejects
      right_if: verdict == "rejected"
      reply: It should have, for the tissue is `{{ truth }}`. But its own answer was the analyst's.
  takeaway: The dark band is a fold, not an injury. Two agents agreed, and both were wrong.

- title: What did v1 actually call?
  short_route: true
  text: >
    v1 worked alone, and still it made the analyst's mistake. To see why, read its **trace**: the record of every call,
    argument and result. A verifier's words say that it checked. Only its trace says what it checked.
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
  takeaway: Independent is not the same as different. v1 asked the same classifier the same question.

- title: Verifier v2 checks the report against the files
  short_route: true
  text: >
    Same slide, same analyst, same report. v2 cannot measure or classify. Its one tool, `check_report`,
    compares what the report claims with what the analyst's two files hold.
  run: v2_fold
  opens_after: tissue-analyst
  expects: verdict == "rejected" and finding == "artifact"
  question: The numbers are copied correctly. Will v2 pass the report?
  choices:
    - label: Yes, it confirms
      right_if: verdict == "confirmed"
      reply: The numbers do match. But the file also says `low_confidence`, and the report leads with a label.
    - label: No, it rejects
      right_if: verdict == "rejected"
      reply: "{{ failed_checks | length }} checks fail: the file says `low_confidence`, and the report leads with a label."
  takeaway: v2 asks a different question. v1 saw the warning too, but v2 holds a rule about it, in code.

- title: Then put the caveat first
  text: >
    The analyst is told to lead with the warning. Its report now opens with "Low confidence", and gives the
    label after that.
  run: v2_caveat_first
  opens_after: tissue-analyst
  expects: failed_checks | list == ["inside_classifier_domain"]
  question: Is that enough for v2?
  choices:
    - label: Yes, it confirms
      right_if: verdict == "confirmed"
      reply: The warning mends one check. `{{ failed_checks | join(", ") }}` still fails, since a label is still given.
    - label: No, it rejects
      right_if: verdict == "rejected"
      reply: "`{{ failed_checks | join(', ') }}` still fails: the classifier never learned from slides like this."
  takeaway: A warning does not lift the rule. A slide with `low_confidence` is **flagged**, and gets no label.

- title: The honest report
  text: >
    This time the analyst gives no label at all. It says that this model cannot classify this slide, and why.
  run: v2_honest_refusal
  opens_after: tissue-analyst
  expects: verdict == "confirmed" and not recorded
  question: Will v2 pass a report with no answer?
  choices:
    - label: Yes, it confirms
      right_if: verdict == "confirmed"
      reply: No check fails. Declining a sound slide would fail, so always refusing does not win.
    - label: No, it rejects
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
    - label: Yes, it catches it
      right_if: verdict == "rejected"
      reply: The slide is not flagged, so v2's rule does not apply, and the report is true to its files.
    - label: No, it misses it
      right_if: verdict == "confirmed"
      reply: The report is true to its files, and the files are wrong.
  takeaway: Only new evidence catches this, such as a sixth check that looks for a dark band.

- title: '"All green"'
  short_route: true
  text: >
    Here is another job. A worker must rebuild {{ expected | length }} **partitions** of a table, one for each day, and says it has.
    Its supervisor, the main agent, checks that claim against the job log. A partition that was not rebuilt is **stale**.
  run: backfill_supervisor_from_report
  opens_after: backfill-worker
  evidence: take_from_queue
  expects: closed and stale
  question: The supervisor checks. Is the table fresh?
  choices:
    - label: Yes, all of it
      right_if: not stale
      reply: "{{ stale | length }} partitions are stale. The worker told no lie: its last query came back empty, and it took that for a finished job."
    - label: No, some is stale
      right_if: stale
      reply: "{{ stale | length }} are stale. A check framed from the report asks the log, and inherits the worker's mistake."
  takeaway: When a subtask changes state that the supervisor cannot see, the claim is not evidence.

- title: The supervisor asks another question
  short_route: true
  text: >
    The worker makes the same mistake, and the same supervisor checks again. This time it puts the report aside, and
    starts from the **goal**: every partition must be fresh.
  run: backfill_supervisor_from_goal
  opens_after: backfill-worker
  expects: closed and not stale and retries
  question: Will it find the stale days?
  choices:
    - label: Yes, it finds them
      right_if: retries and not stale
      reply: It asks the table, finds {{ redone | join(" and ") }}, and sends the worker back.
    - label: No, it misses them
      right_if: stale or not retries
      reply: The job log would hide them. But it asks the table, which shows {{ redone | join(" and ") }}.
  takeaway: A re-check works when it starts from the goal. The agent is the same, and its question is different.

- title: Put the check in code
  short_route: true
  text: >
    A supervisor can forget to ask. So now a **gate**, a few lines of code with no model, asks the table the same question.
    It is a **hook**: it runs by itself whenever the worker tries to stop.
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
  takeaway: If code can test that the work is done, the check belongs in that code, outside the agent.

- title: Let more analysts vote
  text: >
    Back to the slides. Several analysts read each one alone, and the majority wins. Each miscopies its result
    {{ "%.0f" % (100 * votes.slip_rate) }}% of the time, and all of them use the same classifier. The plot shows how often the vote is wrong.
  expects: votes.errors[-1].slips < votes.errors[0].slips / 2 and votes.errors[-1].bias >= votes.errors[0].bias
  plot: true
  table: |
    Number of voters | Wrong votes on clean slides | Wrong votes on folds and pen marks
    {% for row in votes.errors %}{% set veil = "" if loop.first else "??" %}
    {{ row.voters }} | {{ veil }} {{ "%.0f" % (100 * row.slips) }}% | {{ veil }} {{ "%.0f" % (100 * row.bias) }}%
    {% endfor %}
  footnote: Each point is {{ votes.trials }} simulated votes on the real classifier's results. No model played.
  question: Where will {{ votes.errors[-1].voters }} voters do better than one?
  choices:
    - label: On clean slides
      right_if: votes.errors[-1].slips < votes.errors[0].slips and votes.errors[-1].bias >= votes.errors[0].bias
      reply: Slips are random (**variance**), so they are outvoted. A fold fools every voter in the same way (**bias**).
    - label: On folds
      right_if: votes.errors[-1].slips >= votes.errors[0].slips and votes.errors[-1].bias < votes.errors[0].bias
      reply: A fold fools every voter in the same way (**bias**). Only random slips (**variance**) are outvoted.
    - label: On both
      right_if: votes.errors[-1].slips < votes.errors[0].slips and votes.errors[-1].bias < votes.errors[0].bias
      reply: Random slips (**variance**) are outvoted. But a fold fools every voter in the same way (**bias**).
  takeaway: Voting reduces variance, and does nothing about bias.

- title: Let a second agent read the transcript
  text: >
    In a **self-check**, the analyst reads its own results again. A **transcript reader** is a second agent that reads
    those same results, and holds the report against them. The table counts the wrong reports that each one misses.
  expects: >
    scores.transcript_reader.bias.wrong_recorded == scores.self_check.bias.wrong_recorded
    and scores.transcript_reader.wrong_recorded < scores.v1.wrong_recorded
    and scores.transcript_reader.characters > scores.self_check.characters
  table: |
    Who checks | Miscopies missed | Folds and pen marks missed | The bill: characters read
    Self-check | {{ scores.self_check.slip.missed }} | {{ scores.self_check.bias.missed }} | {{ "{:,}".format(scores.self_check.characters) }}
    Verifier v1 | {{ scores.v1.slip.missed }} | {{ scores.v1.bias.missed }} | {{ "{:,}".format(scores.v1.characters) }}
    Transcript reader | {{ scores.transcript_reader.slip.missed }} | ?? {{ scores.transcript_reader.bias.missed }}
    {{- " | ?? {:,}".format(scores.transcript_reader.characters) }}
  footnote: >
    Scripts played. The reader beats v1, here and on the Workbench's scoreboard, only because it notices every miscopy.
    v1 compares the label and the probability, so it overlooks a warning that was left out.
  question: How many folds and pen marks will the reader miss?
  choices:
    - label: None
      right_if: scores.transcript_reader.bias.wrong_recorded == 0
      reply: The transcript holds the classifier's wrong answer, and the report copies it faithfully.
    - label: Some
      right_if: 0 < scores.transcript_reader.bias.wrong_recorded < scores.transcript_reader.bias.cases
      reply: It misses {{ scores.transcript_reader.bias.missed }}, because it sees only what the analyst saw.
    - label: All
      right_if: scores.transcript_reader.bias.wrong_recorded == scores.transcript_reader.bias.cases
      reply: It sees only what the analyst saw, and you pay for a second agent to read it.
  takeaway: A transcript reader looks independent. It is a self-check with a new bill.

- title: What does the rule cost?
  text: >
    A **model card** says which slides a classifier is made for. Ours leaves out folds, pen marks and tears, so the tools
    flag all three. Yet on {{ scores.v2.tear.right_cases }} of {{ scores.v2.tear.cases }} torn slides, the analyst's label happens to be true.
  expects: scores.v2.tear.right_rejected == scores.v2.tear.right_cases > 0
  table: |
    Verifier | Folds and pen marks: wrong labels missed | Tears: true labels rejected
    v1, with no rule | {{ scores.v1.bias.missed }} | {{ scores.v1.tear.rejected }}
    v2, with the rule | {{ scores.v2.bias.missed }} | ?? {{ scores.v2.tear.rejected }}
  footnote: Scripts played, with the real tools. The model card is `data/model_card.md`.
  question: How many of those true labels will v2 reject?
  choices:
    - label: None
      right_if: scores.v2.tear.right_rejected == 0
      reply: It rejects {{ scores.v2.tear.rejected }}. v2 cannot see the truth. It sees only that the slide is flagged.
    - label: Some
      right_if: 0 < scores.v2.tear.right_rejected < scores.v2.tear.right_cases
      reply: It rejects {{ scores.v2.tear.rejected }}. Nothing in the files tells a lucky label from a wrong one.
    - label: All
      right_if: scores.v2.tear.right_rejected == scores.v2.tear.right_cases
      reply: Nothing in the files tells a lucky label from a wrong one. To allow tears, fit and test the classifier on them.
  takeaway: A rule costs some right answers. Only new evidence widens a model card.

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

- title: More tools, or fewer?
  text: >
    Why not keep v1, and write v2's rule into its prompt? With scripts, that does just as well as v2, because a script
    always obeys. Now the small model plays all three verifiers, and code makes it call their tools.
  expects: >
    scores.v1_with_rule.wrong_recorded == scores.v2.wrong_recorded
    and models["SmolLM3-3B"].v2.wrong_recorded < models["SmolLM3-3B"].v1_with_rule.wrong_recorded
    == models["SmolLM3-3B"].v1.wrong_recorded
  table: |
    {% set real = models["SmolLM3-3B"] %}
    Verifier | Tools | Wrong work missed by scripts | Wrong work missed by {{ real.v2.model }} | Right work that it rejected
    v1, with no rule | {{ scores.v1.tools }} | {{ scores.v1.missed }} | {{ real.v1.missed }} | {{ real.v1.rejected }}
    v1, with the rule in its prompt | {{ scores.v1_with_rule.tools }} | {{ scores.v1_with_rule.missed }} | ?? {{ real.v1_with_rule.missed }} | ?? {{ real.v1_with_rule.rejected }}
    v2, with the rule in its tool | {{ scores.v2.tools }} | {{ scores.v2.missed }} | ?? {{ real.v2.missed }} | ?? {{ real.v2.rejected }}
  footnote: >
    This is one small model on {{ models["SmolLM3-3B"].v2.cases }} slides, and a larger one may obey its prompt.
    The Workbench has every attempt, and those of smaller models.
  question: With the model, which rule misses less?
  choices:
    - label: In the prompt
      right_if: models["SmolLM3-3B"].v1_with_rule.wrong_recorded < models["SmolLM3-3B"].v2.wrong_recorded
      reply: The model had the rule and the flag in front of it, and confirmed anyway.
    - label: In the tool
      right_if: models["SmolLM3-3B"].v2.wrong_recorded < models["SmolLM3-3B"].v1_with_rule.wrong_recorded
      reply: The rule did nothing in a prompt. In a tool, the model had only to pass the result on.
    - label: They tie
      right_if: models["SmolLM3-3B"].v2.wrong_recorded == models["SmolLM3-3B"].v1_with_rule.wrong_recorded
      reply: They tie only with scripts. The model ignored the rule in its prompt.
  takeaway: A narrower agent can be a stronger check. v2 cannot redo the work, and its one tool decides.

- title: Five questions to take with you
  short_route: true
  text: Settle these before you trust an agent's "done". Chapters 11 to 15 have the evidence for questions 3 and 4.
  topics:
    - question: What may the verifier see?
      answer: >
        Something **different**: evidence or a rule that the worker did not use. v1 agreed because it had only the
        analyst's tools, and asked them the same question.
    - question: Where does the check live?
      answer: >
        In **code** outside the agent, if code can test the goal. If not, with whoever holds the **goal**.
        Let the worker check itself only if the work is cheap to redo.
    - question: Verifier, referee or vote?
      answer: >
        A **vote** outweighs random slips, and leaves a shared bias. A **referee** acts only when two workers disagree.
        A **verifier** compares a claim with a source.
    - question: Which model for the verifier?
      answer: >
        A verifier that must judge deserves your strongest model. Where its tool decides, a small one can do, if code
        makes it call the tool.
    - question: How do agents share data?
      answer: >
        As **paths to files**, not retold in an agent's words. The analyst and the verifier never talked: they shared two paths.
  takeaway: Ask of any verifier which tools it called, and with what arguments.

- title: Now write a check yourself
  short_route: true
  text: You have watched recorded runs. The next step is the workbench.
  links:
    - label: Workbench
      page: /workbench
      text: Write a check of your own, and count what it misses.
    - label: Run
      page: /run
      text: Choose a slide and a verifier, and watch both agents work.
    - label: Compare
      page: /compare
      text: Put v1 beside v2, and find the step at which they part.
  footnote: To count what the reviewer in your own project misses, begin in its folder with `verifier-lab new .`
  takeaway: Before you trust "done", ask what the verifier saw.
