from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("workflow", "0003_offered_relations")]

    operations = [
        migrations.AlterModelTable("Turn", "workflow_turn"),
        migrations.RenameModel("Turn", "Assignment"),
    ]
