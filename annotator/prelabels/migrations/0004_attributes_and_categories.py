from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("prelabels", "0003_no_doubt")]

    operations = [
        migrations.AddField("suggestion", "categories", models.JSONField(default=list)),
        migrations.AddField("rule", "codes", models.JSONField(default=dict)),
        migrations.AddField("rule", "sets", models.JSONField(default=dict)),
        migrations.AddField("rule", "follows", models.BooleanField(default=False)),
        migrations.AlterField(
            "rule",
            "kind",
            models.CharField(
                choices=[
                    ("dictionary", "Dictionary"),
                    ("pattern", "Pattern"),
                    ("stop", "Stop list"),
                    ("attribute", "Attribute rule"),
                ],
                max_length=10,
            ),
        ),
    ]
