service: router
signals: [ok]
prompts: [route]
on_failure: degrade
loss: only the flags, a plainly stated length and the script were read from the brief
