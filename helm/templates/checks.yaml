{{- /* Mistakes that span values, and so are beyond the schema. Renders nothing. */}}
{{- range $server, $secret := dict "postgres" "databaseUrl" "nats" "natsUrl" }}
{{- $bundled := (get $.Values $server).bundled }}
{{- $named := (get $.Values.secrets $secret).name }}
{{- if and $bundled $named }}
{{- fail (printf "secrets.%s names your own server; also set %s.bundled=false" $secret $server) }}
{{- else if not (or $bundled $named) }}
{{- fail (printf "%s is not bundled; set secrets.%s.name to a Secret that holds its URL" $server $secret) }}
{{- end }}
{{- end }}

{{- if and .Values.qdrant.bundled .Values.qdrant.url }}
{{- fail "qdrant.url names your own server; also set qdrant.bundled=false" }}
{{- end }}
{{- if and .Values.jaeger.bundled .Values.jaeger.otlp.endpoint }}
{{- fail "jaeger.otlp.endpoint names your own collector; also set jaeger.bundled=false" }}
{{- end }}

{{- $settings := fromToml .Values.settings }}
{{- with $settings.Error }}
{{- fail (printf "settings is not TOML: %s" .) }}
{{- end }}
{{- $inline := pick $settings "admin_token" "token" "database_url" "nats_url" "qdrant_api_key" | keys }}
{{- range concat (values ($settings.models | default dict)) ($settings.search | default list) (list ($settings.embedder | default dict)) }}
{{- $inline = concat $inline (pick . "key" | keys) }}
{{- end }}
{{- with $inline }}
{{- fail (printf "settings would put `%s` in a ConfigMap; use `secrets`, or key_env with extraEnv" (first .)) }}
{{- end }}

{{- range $name, $written := dict "model" (dig "models" "default" "url" "" $settings) "fallbackModel" (dig "models" "fallback" "url" "" $settings) "embedder" (dig "embedder" "url" "" $settings) }}
{{- $model := get $.Values $name }}
{{- if and $model.url (not $model.name) }}
{{- fail (printf "%s.url is set; also set %s.name" $name $name) }}
{{- end }}
{{- if and (get $.Values.secrets (print $name "Key")).name (not (or $model.url $written)) }}
{{- fail (printf "secrets.%sKey is set; also set %s.url" $name $name) }}
{{- end }}
{{- end }}

{{- if and (eq .Values.autoscaling.mode "keda") (not (or .Values.nats.bundled .Values.nats.monitoring.endpoint)) }}
{{- fail "KEDA reads the lag from NATS; set nats.monitoring.endpoint" }}
{{- end }}
{{- if gt (int .Values.autoscaling.minReplicas) (int .Values.autoscaling.maxReplicas) }}
{{- fail "autoscaling.minReplicas is above maxReplicas; lower it" }}
{{- end }}

{{- if and .Values.delivery.enabled (eq .Values.delivery.accessMode "ReadWriteOnce") (gt (int .Values.services.gateway.replicas) 1) }}
{{- fail "several gateways share the delivery folder; set delivery.accessMode=ReadWriteMany, or delivery.enabled=false" }}
{{- end }}
{{- if and .Values.ingress.grpcHost (eq .Values.ingress.grpcHost .Values.ingress.host) }}
{{- fail "ingress.grpcHost is the same as ingress.host; give gRPC a host of its own" }}
{{- end }}

{{- /* A new password would lock out the volume that was set up with the old one. */}}
{{- $generated := include "inkloop.generated" . | fromJsonArray }}
{{- /* With a cluster, even an empty list is an object. */}}
{{- if and $generated (not (lookup "v1" "Secret" .Release.Namespace "")) }}
{{- fail (printf "without a cluster to read, as under `helm template`, each run would make new passwords; put them in a Secret of your own, and set secrets.%s.name" (join ".name, secrets." $generated)) }}
{{- end }}
{{- if has "postgresPassword" $generated }}
{{- $secret := include "inkloop.name" (list . "generated") }}
{{- $volume := printf "data-%s-0" (include "inkloop.name" (list . "postgres")) }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $secret).data | default dict }}
{{- if and (not (hasKey $kept .Values.secrets.postgresPassword.key)) (lookup "v1" "PersistentVolumeClaim" .Release.Namespace $volume) }}
{{- fail (printf "the volume %s has a password that %s does not hold; set secrets.postgresPassword.name to a Secret that does, or delete the volume" $volume $secret) }}
{{- end }}
{{- end }}
