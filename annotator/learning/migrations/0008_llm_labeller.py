import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('learning', '0007_categories_and_recipe_name'),
        ('projects', '0004_archived'),
    ]

    operations = [
        migrations.AddField(
            model_name='llmendpoint',
            name='characters_per_request',
            field=models.PositiveIntegerField(default=600),
        ),
        migrations.AddField(
            model_name='llmendpoint',
            name='extra',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='llmendpoint',
            name='name',
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name='llmendpoint',
            name='parallel',
            field=models.PositiveSmallIntegerField(default=4),
        ),
        migrations.AddField(
            model_name='llmendpoint',
            name='texts_per_request',
            field=models.PositiveSmallIntegerField(default=8),
        ),
        migrations.CreateModel(
            name='LlmPrompt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64)),
                ('model', models.CharField(max_length=200)),
                ('instructions', models.TextField(blank=True)),
                ('covered', models.JSONField()),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='llm_prompts', to='projects.project')),
            ],
        ),
        migrations.CreateModel(
            name='LlmSetup',
            fields=[
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='llm', serialize=False, to='projects.project')),
                ('instructions', models.TextField(blank=True)),
                ('endpoint', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='learning.llmendpoint')),
            ],
        ),
        migrations.CreateModel(
            name='LlmTry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('on_dev', models.BooleanField()),
                ('scores', models.JSONField()),
                ('answers', models.JSONField()),
                ('tokens', models.PositiveBigIntegerField()),
                ('cached', models.PositiveIntegerField()),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('prompt', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='learning.llmprompt')),
            ],
        ),
    ]
