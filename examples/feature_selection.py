"""Choose at most five of the 30 features of the breast cancer data. Needs the sklearn extra."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from linkmix.integrations.sklearn import FeatureSelector

data = load_breast_cancer()
X, X_test, y, y_test = train_test_split(data.data, data.target, random_state=0)

selector = FeatureSelector(GaussianNB(), max_features=5, max_evaluations=300, cv=3, random_state=0)
model = make_pipeline(selector, GaussianNB()).fit(X, y)

# The selector's own score is optimistic, since the search chose by it. Judge on held-out data.
accuracy = model.score(X_test, y_test)
baseline = GaussianNB().fit(X, y).score(X_test, y_test)
print("selected:", ", ".join(selector.get_feature_names_out(data.feature_names)))
print(f"held-out accuracy: {accuracy:.3f}, and {baseline:.3f} with all features")
