from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_categories")]

    operations = [
        migrations.AddField(model_name="project", name="archived", field=models.BooleanField(default=False)),
    ]
