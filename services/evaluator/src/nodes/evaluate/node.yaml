service: evaluator
needs: [material, guidance, text]
signals: [ok, weak]
prompts: [evaluate, select, part.rubric]
on_failure: review
loss: the score comes from rules alone
