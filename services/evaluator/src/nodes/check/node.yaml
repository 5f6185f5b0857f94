service: evaluator
needs: [text]
signals: [ok, weak]
on_failure: degrade
loss: the draft had no early check
