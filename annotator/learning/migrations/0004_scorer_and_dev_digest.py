from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("learning", "0003_quickfit_no_encoder")]

    operations = [
        migrations.AddField("modelversion", "dev_digest", models.CharField(blank=True, max_length=64)),
        migrations.AddField("scored", "quick", models.BooleanField(default=False)),
    ]
