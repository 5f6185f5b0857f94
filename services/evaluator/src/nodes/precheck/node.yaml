service: evaluator
needs: [material, guidance]
signals: [ok, weak]
prompts: [precheck]
on_failure: degrade
loss: the outline was not checked
