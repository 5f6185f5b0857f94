service: evaluator
signals: [ok]
prompts: [compare, system.compare]
on_failure: review
loss: nothing was compared
# No workspace can change how it is measured.
fixed: true
