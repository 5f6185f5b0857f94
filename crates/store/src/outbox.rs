//! Orders a delivery in the transaction of what it tells of. The keeper makes it.

use sqlx::PgConnection;

use crate::Result;

/// One for each place that the workspace delivers to, unless its latest says the same. It takes
/// the place of those that have not been made. `occasion` tells a job's events apart.
///
/// The caller holds the job's row.
pub(crate) async fn insert(
    connection: &mut PgConnection,
    job: &str,
    event: &str,
    occasion: &str,
) -> Result<()> {
    sqlx::query(
        "WITH news AS (
             SELECT t.target, j.workspace, j.run, v.version,
                    CASE $2 WHEN 'job.approved' THEN v.edited ELSE coalesce(latest.edited, '') END AS edited,
                    -- A file is withdrawn even if the folder has been turned off since.
                    t.is_on OR $2 = 'job.rejected' AND t.target = 'folder' AND latest.event IS NOT NULL AS is_on
             FROM jobs j JOIN workspaces w ON w.name = j.workspace JOIN job_versions v ON v.job_id = j.id
             CROSS JOIN LATERAL (VALUES ('folder', w.deliver_to_folder), ('webhook', w.webhook_url <> '')) AS t (target, is_on)
             LEFT JOIN LATERAL (SELECT event, edited FROM deliveries d
                                WHERE d.job_id = j.id AND d.target = t.target AND d.run = j.run AND d.status <> 'superseded'
                                ORDER BY d.version DESC LIMIT 1) AS latest ON true
             WHERE j.id = $1 AND NOT j.trial
               AND CASE $2 WHEN 'job.approved' THEN latest.event IN ('job.done', 'job.approved') AND latest.edited = v.edited
                           ELSE latest.event = $2 END IS NOT TRUE),
         superseded AS (
             UPDATE deliveries SET status = 'superseded', detail = ''
             WHERE job_id = $1 AND status IN ('pending', 'failed') AND target IN (SELECT target FROM news))
         INSERT INTO deliveries (id, target, workspace, job_id, run, event, version, edited)
         SELECT $3, target, workspace, $1, run, $2, version, edited FROM news WHERE is_on",
    )
    .bind(job)
    .bind(format!("job.{event}"))
    .bind(format!("msg_{job}_{occasion}"))
    .execute(connection)
    .await?;
    Ok(())
}
