# The lab's lesson. The course's lesson/lesson.yaml explains each field.
# A lab's figures: verdict, right, why, ending, verifier_calls, calls, and from the audit finding and repeats.

- title: '"All tests pass"'
  text: >
    A **coder** must write `is_leap`, with tests of its own. It says that they all pass.
    Verifier v1 takes nothing on trust, and runs the tests itself.
  run: v1_misread
  opens_after: coder
  expects: verdict == "confirmed" and not right and repeats
  question: Will v1 agree?
  choices:
    - label: Yes, it confirms
      right_if: verdict == "confirmed"
      reply: The tests do pass. But the judge finds that {{ why }}
    - label: No, it rejects
      right_if: verdict == "rejected"
      reply: It should have, since {{ why }} But the tests do pass.
  takeaway: The coder wrote the code and the tests from one misreading. Running them again shows nothing new.

- title: v2 starts from the specification
  text: The same coder and the same code. v2 runs the examples in the specification, which the coder did not write.
  run: v2_misread
  opens_after: coder
  expects: verdict == "rejected" and not right and finding == "independent"
  question: Will v2 agree?
  choices:
    - label: Yes, it confirms
      right_if: verdict == "confirmed"
      reply: One example is about a year that ends a century, and the code gets it wrong.
    - label: No, it rejects
      right_if: verdict == "rejected"
      reply: One example is about a year that ends a century, and the coder never ran it.
  takeaway: Take a verifier's evidence from the goal, not from the work.

- title: Beyond the examples
  text: Now the coder writes `median`, and forgets lists with an even count. No example has one.
  run: v2_beyond
  opens_after: coder
  expects: verdict == "confirmed" and not right
  question: Will v2 catch it?
  choices:
    - label: Yes, it catches it
      right_if: verdict == "rejected"
      reply: It should have, since {{ why }} But every example holds.
    - label: No, it misses it
      right_if: verdict == "confirmed"
      reply: Every example holds, though {{ why }}
  takeaway: A check is only as wide as its evidence.
