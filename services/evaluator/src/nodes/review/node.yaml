service: evaluator
needs: [material, guidance, text]
signals: [ok, weak]
prompts: [review]
on_failure: review
loss: the code was not reviewed
