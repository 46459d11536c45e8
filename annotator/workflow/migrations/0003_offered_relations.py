from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('workflow', '0002_quality'),
    ]

    operations = [
        migrations.AddField(
            model_name='turn',
            name='offered_relations',
            field=models.JSONField(default=list),
        ),
    ]
