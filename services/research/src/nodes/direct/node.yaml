service: research
signals: [ok]
prompts: [direct, system.direct, part.order]
on_failure: review
loss: nothing was compared
# No workspace can change how it is measured.
fixed: true
