from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_operations")]

    operations = [
        migrations.AddField(
            model_name="worker", name="device", field=models.CharField(blank=True, max_length=100)
        ),
    ]
