from django.db import migrations


def keep_the_endpoint(apps, schema_editor):
    """Every project could use the site's one endpoint, so each goes on with it."""
    endpoint = apps.get_model("learning", "LlmEndpoint").objects.order_by("id").first()
    if endpoint:
        LlmSetup, Project = apps.get_model("learning", "LlmSetup"), apps.get_model("projects", "Project")
        LlmSetup.objects.bulk_create(LlmSetup(project=each, endpoint=endpoint) for each in Project.objects.all())


class Migration(migrations.Migration):
    dependencies = [("learning", "0008_llm_labeller")]

    operations = [migrations.RunPython(keep_the_endpoint, migrations.RunPython.noop)]
