from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("learning", "0005_question_batches_and_model_use")]

    operations = [migrations.DeleteModel("SpanQuestion"), migrations.DeleteModel("QuestionSet")]
